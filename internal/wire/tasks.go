package wire

// UserTask is a user task, as a search shows it.
type UserTask struct {
	Key Key `json:"userTaskKey"`
	Location
	Name            Optional          `json:"name"`
	ProcessName     Optional          `json:"processName"`
	Version         int               `json:"processDefinitionVersion"`
	State           string            `json:"state"`
	Assignee        Optional          `json:"assignee"`
	CandidateUsers  []string          `json:"candidateUsers"`
	CandidateGroups []string          `json:"candidateGroups"`
	Priority        int               `json:"priority"`
	DueDate         Date              `json:"dueDate"`
	FollowUpDate    Date              `json:"followUpDate"`
	Form            Key               `json:"formKey"`
	ExternalForm    Optional          `json:"externalFormReference"`
	Headers         map[string]string `json:"customHeaders"`
	Tags            []string          `json:"tags"`
	Created         Date              `json:"creationDate"`
	Ended           Date              `json:"completionDate"`
	BusinessID      Optional          `json:"businessId"`
}
