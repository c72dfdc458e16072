package diagram

import "testing"

func TestATasksLabelKeepsClearOfItsIcon(t *testing.T) {
	task := &figure{element: &element{tag: "serviceTask", name: "Charge card"}, bounds: box{0, 0, 100, 80}}
	if l := activityLabel(task); l.at.y+l.height()/2 != 40 {
		t.Errorf("a short label is not centred: %+v", l)
	}
	task.name = "Reconcile the outstanding invoices with the statement of the bank"
	if l := activityLabel(task); l.at.y < 23 || l.at.y+l.height() > 80 {
		t.Errorf("a long label is not between the icon and the lower edge: %+v", l)
	}
}

func TestAnActivitysLabelKeepsClearOfItsMarkers(t *testing.T) {
	for tag, top := range map[string]float64{"callActivity": 0, "serviceTask": 23} {
		f := &figure{element: &element{tag: tag, name: "Reconcile the outstanding invoices with the bank", markers: []string{"parallel"}}, bounds: box{0, 0, 100, 80}}
		if l := activityLabel(f); l.at.y < top || l.at.y+l.height() > 60 {
			t.Errorf("the label of a %s is not above its markers: %+v", tag, l)
		}
	}
}
