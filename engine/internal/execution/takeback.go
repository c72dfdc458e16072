package execution

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// The world goes on during an errand. Its work counts only if what it relies on is still there.

func (t *Tx) equip(errand *Errand) {
	errand.config, errand.now, errand.catalogVersion = &t.node.Config, t.Now, t.Store.CatalogVersion
}

// enteredBy lists the definitions in which records start an instance, or to which they move one.
func enteredBy(records []state.Record) (definitions []api.Key) {
	for _, record := range records {
		e, _ := record.Entity.(*state.Element)
		enters := record.Intent == state.ElementActivated || record.Intent == state.ElementMigrated
		if enters && e.Process != nil && !slices.Contains(definitions, e.Definition) {
			definitions = append(definitions, e.Definition)
		}
	}
	return definitions
}

// takeBack calls use, after spoiling the errand's instance if its work no longer counts.
// Whatever comes of that, no upload is left behind.
func (t *Tx) takeBack(errand *Errand, use func() error) error {
	if counts, err := t.stillCounts(errand); err != nil {
		return err
	} else if !counts {
		errand.absence.Spoil()
	}
	err := use()
	if errand.apart.Document == 0 || Spoils(err) {
		return err
	}
	return cmp.Or(t.dropUpload(errand.apart.Document), err)
}

func (t *Tx) stillCounts(errand *Errand) (bool, error) {
	for i := 0; i < len(errand.entered) && errand.catalogVersion != t.Store.CatalogVersion; i++ {
		if definition, err := t.node.catalog.FindProcessByKey(errand.entered[i]); definition == nil {
			return false, err // it has been deleted, since none of its instances was known
		}
	}
	if errand.apart.Document == 0 {
		return true, nil
	}
	return t.Store.HoldUpload(errand.apart, t.Now)
}
