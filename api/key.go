package api

// Key identifies an instance, a job, an incident, a definition and so on. It is positive, and below 2^53.
type Key int64

// KeysPerBlock is the number of keys that an instance reserves at a time.
const KeysPerBlock = 1000

// Block is the first key of the block that holds k. All keys of a block belong to one root instance, or to none.
func (k Key) Block() Key { return k - k%KeysPerBlock }
