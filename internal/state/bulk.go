package state

// An entity is taken to be small. What makes one large is counted apart, beside the variables.

// everydayBytes of an entity are not counted.
const everydayBytes = 256

// BulkOf is what counts of so many bytes.
func BulkOf(bytes int) int { return max(bytes-everydayBytes, 0) }

// PayloadBytes is the size of the large results and messages that wait in elements.
func (s *State) PayloadBytes() int { return s.payloadBytes }

// SettingBytes is the size of the long names, keys, headers and lists of people in subscriptions, jobs and tasks.
func (s *State) SettingBytes() int { return s.settingBytes }

// MessageBytes is the size of the long messages of jobs, incidents and failures that wait for an answer.
func (s *State) MessageBytes() int { return s.messageBytes }

// Bytes is all of these with the variables.
func (s *State) Bytes() int {
	return s.variableBytes + s.payloadBytes + s.settingBytes + s.messageBytes
}

// share is what an entity has added to a sum of its state.
type share uint32

func (added *share) weigh(sum *int, bytes int, isLive bool) {
	*sum -= int(*added)
	if *added = 0; isLive {
		*added = share(BulkOf(bytes))
	}
	*sum += int(*added)
}

// Bytes is the memory of the subscription's texts. Each name that a condition reads also has an entry in a map.
func (b *Subscription) Bytes() int {
	const bytesPerReader = 32
	return len(b.Name) + len(b.CorrelationKey) + TextBytes(b.Reads) + bytesPerReader*len(b.Reads)
}

// TextBytes is the memory of some strings.
func TextBytes(texts []string) int {
	const bytesPerText = 16
	bytes := bytesPerText * len(texts)
	for _, text := range texts {
		bytes += len(text)
	}
	return bytes
}

// Bytes is the memory of the names of people.
func (a *TaskAttributes) Bytes() int {
	if a == nil {
		return 0
	}
	return len(a.Assignee) + TextBytes(a.CandidateUsers) + TextBytes(a.CandidateGroups)
}
