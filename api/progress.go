package api

// Progress is how far an export, a backup, a copy or a check has come.
type Progress struct {
	// Stage says what is being done, for people.
	Stage string
	// Done and Total are in a unit of the stage's own. Total is an estimate, or 0 if there is none.
	Done, Total int64
}
