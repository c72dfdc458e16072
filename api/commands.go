package api

// Command is something to do to a running instance; see engine.Engine.Do.
//
// A batch stores its command as JSON, under the Go names of the fields.
type Command interface {
	// Target is the key of what the command acts on, which leads to its instance.
	Target() Key
}

// WithTarget is a command with another Target. It is nil unless the command is one for an incident, an element or an instance.
func WithTarget(command Command, key Key) Command {
	switch c := command.(type) {
	case ResolveIncident:
		c.Incident = key
		return c
	case RetryIncident:
		c.Incident = key
		return c
	case SetVariables:
		c.Element = key
		return c
	case ReportFailure:
		c.Element = key
		return c
	case Intervene:
		c.Element = key
		return c
	case ActivateAdHoc:
		c.Element = key
		return c
	case InterveneInstance:
		c.Instance = key
		return c
	case Cancel:
		c.Instance = key
		return c
	case Modify:
		c.Instance = key
		return c
	case Migrate:
		c.Instance = key
		return c
	}
	return nil
}

// Cancel terminates a root instance.
type Cancel struct {
	Instance Key
	Actor    string
}

// Target is the Instance.
func (c Cancel) Target() Key { return c.Instance }

// SetVariables writes variables from an element's scope.
type SetVariables struct {
	Element   Key
	Variables Variables
	Local     bool
}

// Target is the Element.
func (c SetVariables) Target() Key { return c.Element }

// ActivateAdHoc starts elements inside an ad-hoc subprocess.
type ActivateAdHoc struct {
	Element         Key
	Activate        []AdHocActivation
	CancelRemaining bool
}

// Target is the Element.
func (c ActivateAdHoc) Target() Key { return c.Element }

// AdHocActivation names an element to start, with variables local to its path.
type AdHocActivation struct {
	ElementID string
	Variables Variables
}

// Modify starts and terminates elements of a process instance.
type Modify struct {
	Instance  Key
	Activate  []Activation
	Terminate []Selection
	Move      []Move
	Actor     string
}

// Target is the Instance.
func (c Modify) Target() Key { return c.Instance }

// Activation starts a token at an element, with any scopes that it lacks.
type Activation struct {
	ElementID string
	// Ancestor is the scope instance to start below; 0 uses those that exist.
	Ancestor  Key
	Variables []ScopedVariables
}

// ScopedVariables are variables for the scope with this element id, or for the
// process if it is empty.
type ScopedVariables struct {
	ScopeID   string
	Variables Variables
}

// Selection is one element instance by key, or all active ones with an id.
type Selection struct {
	Element   Key
	ElementID string
}

// Move terminates each selected element and makes one activation for it. Unless
// that names an ancestor, it starts in the nearest scope that the two share.
type Move struct {
	From Selection
	To   Activation
}

// Migrate moves a process instance to another definition.
type Migrate struct {
	Instance Key
	// Definition is the key of the process definition to move to.
	Definition Key
	// Mapping gives the target's element id for each active element's id.
	Mapping map[string]string
	// Automatic maps whatever Mapping does not name to the element with the same id. Mapping may then name
	// elements of other versions, which are passed over, and gives "" for one that is to stay unmapped.
	Automatic bool
	// RenewJobs replaces each job for which the target has another type by one with the target's settings.
	RenewJobs bool
	Actor     string
}

// Target is the Instance.
func (c Migrate) Target() Key { return c.Instance }
