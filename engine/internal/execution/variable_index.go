package execution

import "cmp"

// variablesPerStep keeps a step of building an index to a few milliseconds.
const variablesPerStep = 1000

// ChooseVariable begins to build or to remove the index for a variable's name.
func (t *Tx) ChooseVariable(name string, isChosen bool) error {
	isChanged, err := t.Store.ChooseVariable(name, isChosen)
	if isChanged && err == nil {
		t.later(&followUp{Kind: indexVariable, Name: name})
		t.LogDeed("changed which variables are indexed", "name", name, "indexed", isChosen)
	}
	return err
}

// indexStep costs a whole budget, so that a commit makes one at most for its caller.
func (t *Tx) indexStep(f *followUp) (cost int, done bool, err error) {
	done, err = t.Store.Search().IndexSome(f.Name, cmp.Or(t.node.Sizes.ItemsPerStep, variablesPerStep))
	return t.stepSize() + 1, done, err
}
