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

// Bytes is all of these with the variables.
func (s *State) Bytes() int { return s.variableBytes + s.payloadBytes + s.settingBytes }

// weigh replaces what an entity has added to a sum.
func (h *header) weigh(sum *int, bytes int, isLive bool) {
	*sum -= h.bulk
	if h.bulk = 0; isLive {
		h.bulk = BulkOf(bytes)
	}
	*sum += h.bulk
}

// textBytes is the memory of some strings.
func textBytes(texts []string) int {
	const bytesPerText = 16
	bytes := bytesPerText * len(texts)
	for _, text := range texts {
		bytes += len(text)
	}
	return bytes
}

func (a *TaskAttributes) bytes() int {
	if a == nil {
		return 0
	}
	return len(a.Assignee) + textBytes(a.CandidateUsers) + textBytes(a.CandidateGroups)
}
