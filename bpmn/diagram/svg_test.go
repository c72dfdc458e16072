package diagram

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// distinct fails the test if two cases give the same picture.
type distinct map[string]string

func (seen distinct) add(t *testing.T, name string, svg []byte) {
	t.Helper()
	parse(t, svg)
	// Only what can be seen counts, and without its colour.
	look := regexp.MustCompile(` (class|color)="[^"]*"|<title>.*?</title>`).ReplaceAllString(string(svg), "")
	if other, ok := seen[look]; ok {
		t.Errorf("%s looks like %s", name, other)
	}
	seen[look] = name
}

func TestEveryNodeHasALookOfItsOwn(t *testing.T) {
	nodes := []string{
		`task`, `serviceTask`, `userTask`, `manualTask`, `scriptTask`, `businessRuleTask`, `sendTask`, `receiveTask`,
		`callActivity`, `subProcess`, `transaction`, `adHocSubProcess`, `subProcess triggeredByEvent="true"`,
		`subProcess triggeredByEvent="true"><startEvent id="s"/`, `task isForCompensation="true"`,
		`task><standardLoopCharacteristics/`, `task><multiInstanceLoopCharacteristics/`,
		`task><multiInstanceLoopCharacteristics isSequential="true"/`,
		`exclusiveGateway`, `parallelGateway`, `inclusiveGateway`, `complexGateway`, `eventBasedGateway`,
		`eventBasedGateway instantiate="true"`, `eventBasedGateway eventGatewayType="Parallel"`,
		`startEvent`, `endEvent`, `intermediateThrowEvent`, `startEvent isInterrupting="false"`, `boundaryEvent cancelActivity="false"`,
		`startEvent><timerEventDefinition/><signalEventDefinition/`,
		`startEvent parallelMultiple="true"><timerEventDefinition/><signalEventDefinition/`,
		`dataObjectReference`, `dataObject isCollection="true"`, `dataInput`, `dataOutput`, `dataStoreReference`,
		`textAnnotation`, `group`, `lane`, `participant`, `participant processRef="p"`, `participant><participantMultiplicity/`,
	}
	for _, definition := range strings.Fields("message timer error escalation signal compensate conditional link cancel terminate") {
		for _, tag := range []string{"intermediateCatchEvent", "intermediateThrowEvent"} {
			nodes = append(nodes, tag+"><"+definition+"EventDefinition/")
		}
	}
	seen := distinct{}
	for _, node := range nodes {
		tag := regexp.MustCompile(`^\w+`).FindString(node)
		xml := "<" + tag + ` id="n"` + node[len(tag):] + "></" + tag + ">"
		seen.add(t, node, read(t, file(xml, shape("n", taskBox, `isMarkerVisible="true"`))).SVG(Options{}))
	}
}

func TestEveryConnectionHasALookOfItsOwn(t *testing.T) {
	seen := distinct{}
	for _, xml := range []string{
		`<task id="t"/><sequenceFlow id="f" sourceRef="t"/>`,
		`<task id="t" default="f"/><sequenceFlow id="f" sourceRef="t"/>`,
		`<task id="t"/><sequenceFlow id="f" sourceRef="t"><conditionExpression/></sequenceFlow>`,
		`<task id="t"/><messageFlow id="f"/>`,
		`<task id="t"/><message id="m"/><messageFlow id="f" messageRef="m"/>`,
		`<task id="t"/><association id="f"/>`,
		`<task id="t"/><association id="f" associationDirection="One"/>`,
		`<task id="t"/><association id="f" associationDirection="Both"/>`,
	} {
		seen.add(t, xml, read(t, file(xml, shape("t", taskBox, ""), edge("f"))).SVG(Options{}))
	}
}

func TestMarksDifferWithoutColour(t *testing.T) {
	d := read(t, file(`<task id="a"/><task id="b"/>`+flows("a", "b")))
	for _, id := range []string{"a", "a_b"} {
		seen := distinct{}
		for name, mark := range map[string]Mark{
			"none": {}, "visited": {Visited: true}, "active": {Active: 1}, "two active": {Active: 2}, "incident": {Incidents: 1},
			"compensated": {Compensated: true}, "terminated": {Terminated: true}, "not covered": {NotCovered: true},
			"error": {Error: true}, "selected": {Selected: true}, "both": {Active: 1, Incidents: 1},
		} {
			seen.add(t, id+" "+name, d.SVG(Options{Marks: map[string]Mark{id: mark}}))
		}
	}
}

func TestMarksAreAlsoInWords(t *testing.T) {
	d := read(t, file(`<serviceTask id="t" name="Charge card"/>`))
	svg := d.SVG(Options{Marks: map[string]Mark{"t": {Active: 12345, Incidents: 1, Tooltip: "Declined"}}})
	wantContains(t, svg, "<title>Charge card (service task): 1 incident, 12345 active&#xA;Declined</title>",
		">12k</text>", "bpmn-is-incident bpmn-is-active")
	wantLacks(t, d.SVG(Options{}), "bpmn-is-")
}

func TestIncidentsShowOnCollapsedSubprocesses(t *testing.T) {
	marks := map[string]Mark{"t": {Incidents: 2, Error: true}, "inner": {Incidents: 1}}
	wantContains(t, nestedDiagram(t).SVG(Options{Inline: true, Marks: marks}), "Outer (sub process): 3 incidents, error")
	if len(marks) != 2 || marks["inner"].Incidents != 1 {
		t.Errorf("the caller's marks were changed to %v", marks)
	}
}

func TestPaintOrder(t *testing.T) {
	d := read(t, file(`<laneSet><lane id="l"/></laneSet><boundaryEvent id="e" attachedToRef="s"/>`+
		`<subProcess id="s"><task id="t"/></subProcess>`+flows("e", "s", "e"),
		edge("e_s"), edge("s_e"), shape("e", taskBox, ""), shape("t", taskBox, ""),
		shape("s", taskBox, `isExpanded="true"`), shape("l", taskBox, "")))
	got := drawnIDs(t, d.SVG(Options{Marks: map[string]Mark{"e_s": {Visited: true}}}))
	if want := []string{"l", "s", "t", "e", "s_e", "e_s"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'><script>x</script>`
	attribute := escaped(markup)
	d := read(t, file(`<subProcess id="`+attribute+`" name="`+attribute+`"><task id="t"/></subProcess>`+
		`<textAnnotation id="a"><text>`+attribute+`</text></textAnnotation>`,
		shape(attribute, box{0, 0, 400, 80}, `bioc:fill="`+attribute+`"`), shape("a", box{0, 90, 400, 80}, "")))
	link := func(id string) string { return "?id=" + id }
	for _, options := range []Options{{}, {Inline: true, PlaneLink: link, ElementLink: link}} {
		options.Marks = map[string]Mark{markup: {Error: true, Tooltip: markup + "\x00\x1b\xff"}}
		svg := d.SVG(options)
		wantLacks(t, svg, "<script")
		if got := parse(t, svg).FindElement("//g[@data-element-id]/text/tspan").Text(); got != markup {
			t.Errorf("the label reads %q", got)
		}
	}
}

func TestInlineSuitsAStrictPolicy(t *testing.T) {
	d := read(t, file(`<serviceTask id="t" zeebe:modelerTemplateIcon="data:image/png;base64,AA=="/>`+
		`<serviceTask id="u" zeebe:modelerTemplateIcon="https://example.invalid/icon.png"/>`))
	svg := d.SVG(Options{Inline: true, Marks: map[string]Mark{"t": {Incidents: 1, Selected: true}}})
	wantLacks(t, svg, "<?xml", "style", "script", " id=", "<image", "url(")
	for _, options := range []Options{{}, {Inline: true, InlineImages: true}} {
		wantContains(t, d.SVG(options), `href="data:image/png;base64,AA=="`)
		wantLacks(t, d.SVG(options), "example.invalid")
	}
}

func TestAuthorsColours(t *testing.T) {
	draw := func(attributes string) []byte {
		return read(t, file(`<task id="t"/>`, shape("t", taskBox, attributes))).SVG(Options{})
	}
	wantContains(t, draw(`bioc:stroke="#0d4372" bioc:fill="rgb(1, 2, 3)"`), `color="#0d4372"`, `color="rgb(1, 2, 3)"`)
	wantContains(t, draw(`color:border-color="#831311" color:background-color="pink"`), `color="#831311"`, `color="pink"`)
	wantLacks(t, draw(`bioc:fill="url(https://example.invalid/a)"`), "url(", "bpmn-tint")
	wantLacks(t, draw(`bioc:stroke="black" bioc:fill="#FFFFFF"`), "bpmn-coloured", "bpmn-tint")
}

func TestStylesheetColoursEveryState(t *testing.T) {
	all := Mark{Visited: true, Active: 1, Incidents: 1, Compensated: true, Terminated: true, NotCovered: true, Error: true}
	for _, s := range all.states() {
		wantContains(t, []byte(Stylesheet), ".bpmn-"+s.name, s.colour)
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"Reserve flight":            {"Reserve flight"},
		"Reserve the cheapest seat": {"Reserve the", "cheapest seat"},
		"Collapsed Sub-Process":     {"Collapsed Sub-", "Process"},
		"one\r\n\r\n  two":          {"one", "", "two"},
		"WWWWWWWWWW":                {"WWWWWWW", "WWW"},
		"注文を確認して発送する":               {"注文を確認して", "発送する"},
	} {
		if got := wrap(text, 90, innerFontSize).lines; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := wrap("a b", -5, innerFontSize).lines; !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("with no room, got %q", got)
	}
}

func TestLabelKeepsToItsBoxUnlessThatIsTooSmall(t *testing.T) {
	for _, c := range []struct {
		bounds box
		want   []string
	}{
		{box{w: 45, h: 27}, []string{"Order", "placed"}},
		{box{w: 45, h: 14}, []string{"Order placed"}},
		{box{w: 10, h: 200}, []string{"Order placed"}},
	} {
		if got := labelIn("Order placed", c.bounds).lines; !slices.Equal(got, c.want) {
			t.Errorf("in %v got %q, want %q", c.bounds, got, c.want)
		}
	}
}
