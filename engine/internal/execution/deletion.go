package execution

import "github.com/belay-bpmn/belay/api"

// DeleteRoot deletes a root instance that has ended, and reports whether there was one.
// What is left of a large one is hidden, and goes by a follow-up with the instance's key.
func (t *Tx) DeleteRoot(root api.Key) (found bool, err error) {
	found, done, err := t.Store.DeleteRoot(root)
	if !found || done || err != nil {
		return found, err
	}
	return true, t.storeFollowUp(&followUp{key: root, Kind: finishDeletion})
}
