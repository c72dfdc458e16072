package console

import (
	"context"
	"slices"

	"github.com/belay-bpmn/belay/server/internal/access"
)

// needs is what a page asks of those who see it, and of those who post its forms.
// A post shows the page again, so whoever meets the second must meet the first.
type needs struct{ see, post access.Need }

// unusualNeeds has the pages that are not for Reading and Operating. Those
// that the role tasks reaches must keep to what is the person's own.
var unusualNeeds = map[string]needs{
	"/deploy":              {access.Reading, access.Owning},
	"/rehearsals/:id":      {access.Reading, access.Owning},
	"/tasks":               {access.SeeingTasks, access.DoingTasks},
	"/tasks/:key":          {access.SeeingTasks, access.DoingTasks},
	"/processes/:id/start": {access.SeeingTasks, access.DoingTasks},
}

func needsOf(path string) needs {
	if n, isUnusual := unusualNeeds[path]; isUnusual {
		return n
	}
	return needs{access.Reading, access.Operating}
}

// IsPage reports whether a route is one of the console's pages.
func IsPage(route string) bool {
	return slices.ContainsFunc(pages, func(p page) bool { return p.path == route })
}

// Home is the caller's first page, or empty if they may see none.
func Home(ctx context.Context) string {
	for _, path := range []string{"/", "/tasks"} {
		if access.May(ctx, needsOf(path).see) {
			return path
		}
	}
	return ""
}

// MaySee and MayPost are for links to the page of another route.
func (r *request) MaySee(route string) bool  { return access.May(r.ctx, needsOf(route).see) }
func (r *request) MayPost(route string) bool { return access.May(r.ctx, needsOf(route).post) }

// CanSignOut is false with Basic credentials, which only the browser can forget.
func (r *request) CanSignOut() bool {
	caller := access.CallerOf(r.ctx)
	return caller != nil && caller.HasSession
}
