package persistence

// chosenNames says for which version of the catalog the search tables' writer knows the indexed variable names.
// Every transaction reads that version anyway, so the names cost it nothing.
type chosenNames struct {
	version  int64
	areKnown bool
}

// learnChosenNames comes before rows for searches are gathered.
func (tx *Tx) learnChosenNames() error {
	s, now := tx.store, chosenNames{tx.CatalogVersion, true}
	if s.chosen == now {
		return nil
	}
	s.chosen = now // an error leads to a rollback, which forgets it
	return s.index.LearnChosen(tx.conn)
}

// ChooseVariable begins to build or to remove the index for a variable's name, and reports whether that is a change.
// The caller must then see to it that search.Tables.IndexSome is called until it is done.
func (tx *Tx) ChooseVariable(name string, isChosen bool) (isChanged bool, err error) {
	// The first look spares other nodes a pause for nothing.
	if isChanged, err = tx.Search().NeedsChange(name, isChosen); !isChanged {
		return false, err
	}
	// A transaction that does not know of the choice must not write rows where the steps have already been.
	if err = tx.LockAll(); err != nil {
		return false, err
	}
	if isChanged, err = tx.Search().NeedsChange(name, isChosen); !isChanged {
		return false, err
	}
	if err = tx.ChangeCatalog(); err != nil {
		return false, err
	}
	return true, tx.Search().Choose(name, isChosen)
}
