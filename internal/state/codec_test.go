package state

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// notStored lists the exported fields that are rebuilt after loading. Every
// other one must survive the codec, so a new field fails here until it has a tag.
var notStored = []string{
	"Node", "Queued", "Stale", "Hopped", "RecordedHops", "Plan", "Scope", "Job", "Task", "Incident", "Subscriptions", "Element", "Listing",
}

// filler gives each stored field a value of its own, so that swapped fields show.
type filler struct{ count int64 }

func (f *filler) fill(v reflect.Value) {
	f.count++
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(v.Type()) {
			if field.IsExported() && !field.Anonymous && !slices.Contains(notStored, field.Name) && field.Type != reflect.TypeFor[*Element]() {
				f.fill(v.FieldByIndex(field.Index))
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		f.fill(v.Index(0))
		f.fill(v.Index(1))
	case reflect.String:
		v.SetString(strings.Repeat("é", int(f.count)))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint8:
		v.SetUint(uint64(1 + f.count%2)) // within every enumeration
	default:
		v.SetInt(f.count * 1001)
	}
}

// eachEntityType runs a test with one intent for each type of entity.
func eachEntityType(t *testing.T, test func(*testing.T, Intent)) {
	seen := map[reflect.Type]bool{nil: true}
	for intent := range Intent(255) {
		if entityType := reflect.TypeOf(intent.blank()); !seen[entityType] {
			seen[entityType] = true
			t.Run(entityType.Elem().Name(), func(t *testing.T) { test(t, intent) })
		}
	}
}

func filled(intent Intent) Entity {
	entity := intent.blank()
	new(filler).fill(reflect.ValueOf(entity).Elem())
	if v, ok := entity.(*Variable); ok {
		v.Set([]byte("[1]"))
	}
	return entity
}

func encode(entity Entity) []byte {
	c := codec{root: 3003, now: 9009}
	entity.fields(&c)
	c.end()
	return c.buf
}

func decode(stored []byte, into Entity) (ok bool) {
	c := codec{buf: stored, reading: true, root: 3003, now: 9009}
	into.fields(&c)
	c.end()
	return !c.broken && len(c.buf) == 0
}

func TestEveryStoredFieldSurvivesTheCodec(t *testing.T) {
	eachEntityType(t, func(t *testing.T, intent Intent) {
		got := intent.blank()
		if want := filled(intent); !decode(encode(filled(intent)), got) || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

// A known entity is read in place, so a field that a record leaves out must be cleared.
func TestReadingClearsFieldsThatAreNotSet(t *testing.T) {
	eachEntityType(t, func(t *testing.T, intent Intent) {
		if got := filled(intent); !decode(encode(intent.blank()), got) || !reflect.DeepEqual(got, intent.blank()) {
			t.Errorf("got %+v, want it empty", got)
		}
	})
}

func TestEveryCutIsNoticed(t *testing.T) {
	eachEntityType(t, func(t *testing.T, intent Intent) {
		stored := encode(filled(intent))
		for length := range stored {
			if decode(stored[:length], intent.blank()) {
				t.Fatalf("%d of %d bytes were read as a whole entity", length, len(stored))
			}
		}
	})
}
