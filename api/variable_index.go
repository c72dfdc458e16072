package api

// VariableIndex is a variable's name for which searches by value use an index.
type VariableIndex struct {
	Name string `json:"name"`
	// State is BUILDING, READY or REMOVING. Searches give the same results in each, and are quick once it is READY.
	State string `json:"state"`
}
