package search_test

import (
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

func init() { search.Migrate = persistence.Migrate }
