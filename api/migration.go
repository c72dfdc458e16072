package api

// MigrationPreview says what a migration would do now; see engine.Engine.PreviewMigration.
type MigrationPreview struct {
	// Definition and Version are those of the target.
	Definition Key
	Version    int
	// Running counts the chosen instances that run another version, and CanMove those of them that have no obstacle.
	Running, CanMove int
	// Obstacles say why the others cannot move, and Caveats what to know of those that can. The most
	// common come first. An instance may count in several.
	Obstacles, Caveats []Findings
	// Counted stands for the instances that can move; see engine.Migration.
	Counted string
}

// Finding is something that the preview of a migration says of an instance.
type Finding struct {
	Kind FindingKind
	// ElementID is the element of the instance's version that it is about, if that is known.
	ElementID string
	Text      string
}

// Findings is the instances that have a finding in common. Its Text is that of the Example.
type Findings struct {
	Finding
	Instances int
	Example   Key
}

// FindingKind classifies a Finding.
type FindingKind string

// The kinds of obstacles.
const (
	// Unmapped is an active element that has no place in the target.
	Unmapped FindingKind = "UNMAPPED"
	// Refused is any other reason.
	Refused FindingKind = "REFUSED"
)

// The kinds of caveats.
const (
	// OldJobType is a job that keeps a type which the target does not have for it, and RenewedJob one that is replaced.
	OldJobType FindingKind = "OLD_JOB_TYPE"
	RenewedJob FindingKind = "RENEWED_JOB"
	// OldInputs is an element that keeps its inputs, though the target maps others.
	OldInputs FindingKind = "OLD_INPUTS"
	// OldSettings is a job, user task or called instance that stays as it was made, though the target would make another.
	OldSettings FindingKind = "OLD_SETTINGS"
	// OldEvent is an event that keeps its time, name or correlation key, though the target has another.
	OldEvent FindingKind = "OLD_EVENT"
	// ClosedEvent is a timer, message, signal or condition that is no longer waited for, since it is not mapped.
	ClosedEvent FindingKind = "CLOSED_EVENT"
	// OldHandler is completed work that would be undone by the handler of the version that it ran in.
	OldHandler FindingKind = "OLD_HANDLER"
)
