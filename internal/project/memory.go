package project

import "github.com/belay-bpmn/belay/engine"

// InMemory reads files that are not on disk.
func InMemory(resources ...engine.Resource) []*File {
	files := make([]*File, len(resources))
	for i, resource := range resources {
		files[i] = newFile(resource.Name, resource.Content)
	}
	return files
}
