package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// Roles is a set of roles.
type Roles uint8

// The roles, in the order of roleNames.
const (
	Read Roles = 1 << iota
	Worker
	Tasks
	Operate
	Write
)

var roleNames = []string{"read", "worker", "tasks", "operate", "write"}

// RoleNamed gives no role for a name that it does not know.
func RoleNamed(name string) Roles {
	if i := slices.Index(roleNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Names lists the roles in the set.
func (r Roles) Names() []string {
	return slices.DeleteFunc(slices.Clone(roleNames), func(name string) bool { return r&RoleNamed(name) == 0 })
}

// Need is what a route asks of its caller. Its text completes "may not ...".
type Need string

// The needs. A route with SeeingTasks, DoingTasks or Fetching must keep to the caller's own tasks: see tasks.go.
const (
	// Public asks for no credentials: the route tells nothing, or checks its callers itself.
	Public Need = "come in"
	// Connecting is met by any role.
	Connecting Need = "use this server"
	Reading    Need = "read this"
	// Fetching is reading a document, which a job or a task may refer to.
	Fetching Need = "fetch documents"
	// Working is taking and answering jobs, starting instances, and sending messages and signals.
	Working     Need = "take jobs, start instances or send messages"
	SeeingTasks Need = "see tasks"
	DoingTasks  Need = "do tasks"
	// Operating is any other change.
	Operating Need = "make this change"
	// Owning is deploying and deleting.
	Owning Need = "deploy or delete"
)

var rolesFor = map[Need]Roles{
	Connecting:  Read | Worker | Tasks | Operate | Write,
	Reading:     Read | Operate | Write,
	Fetching:    Read | Worker | Tasks | Operate | Write,
	Working:     Worker | Operate | Write,
	SeeingTasks: Read | Tasks | Operate | Write,
	DoingTasks:  Tasks | Operate | Write,
	Operating:   Operate | Write,
	Owning:      Write,
}

func (c *Caller) may(need Need) bool { return need == Public || c.Roles&rolesFor[need] != 0 }

// Authorize refuses a caller who does not meet a need. Nobody meets one that is not listed here.
func Authorize(ctx context.Context, need Need) error {
	switch caller := CallerOf(ctx); {
	case May(ctx, need):
		return nil
	case rolesFor[need] == 0:
		return &Refusal{Forbidden, "this route does not say which roles may use it"}
	default:
		return &Refusal{Forbidden, fmt.Sprintf("%q may not %s; that takes the role %s", caller.Name, need, strings.Join(rolesFor[need].Names(), " or "))}
	}
}

// Guards gives an HTTP route its need: access.Reading.Guards(router.GET(path, handler)).
func (n Need) Guards(route *echo.Route) { route.Name = string(n) }

// NeedsOf finds what Guards has said of a router's routes, by method and path.
func NeedsOf(router *echo.Echo) map[[2]string]Need {
	needs := map[[2]string]Need{}
	for _, route := range router.Routes() {
		needs[[2]string{route.Method, route.Path}] = Need(route.Name)
	}
	return needs
}

// Refusal is why a request is not let through.
type Refusal struct {
	Kind    RefusalKind
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// RefusalKind is what each protocol turns into a status.
type RefusalKind int

// The kinds of refusal.
const (
	// Unknown is for missing or wrong credentials.
	Unknown RefusalKind = iota
	// Forbidden is for a known caller without the role.
	Forbidden
	// Undecided is for credentials that cannot be checked now.
	Undecided
)
