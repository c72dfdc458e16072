package diagram

// Every icon is designed around the origin. It takes its stroke and fill from
// the group around it.

const (
	solid  = `fill="currentColor"`
	hollow = `fill="none"`
)

// cutOut draws a line in the colour of the paper, across something solid.
const cutOut = `class="bpmn-cut" stroke="` + paperColour + `" fill="none"`

const (
	envelopeBody  = `<path d="M-10 -7h20v14h-20z"/>`
	envelope      = envelopeBody + `<path d="M-10 -7L0 1L10 -7" fill="none"/>`
	solidEnvelope = envelopeBody + `<path d="M-10.5 -7L0 1.5L10.5 -7" ` + cutOut + `/>`
	rewind        = `<path d="M-1.5 -6.5v13l-9 -6.5zM7.5 -6.5v13l-9 -6.5z"/>`
	pentagon      = `<path d="M0 -10.5L10 -3.2L6.2 8.5H-6.2L-10 -3.2z"/>`
	openCross     = `<path d="M-3 -10h6v7h7v6h-7v7h-6v-7h-7v-6h7z"/>`
	// cog is a disc whose teeth are the dashes of a thick circle.
	cog = `<circle r="6.7" fill="none" stroke-width="4" stroke-linecap="butt" stroke-dasharray="3.3 1.962"/>` +
		`<circle r="6" stroke="none"/><circle r="5.9" fill="none"/>` +
		`<circle r="6.2" ` + cutOut + ` stroke-width="3" stroke-linecap="butt" stroke-dasharray="1.4 3.469" stroke-dashoffset="-.83"/>` +
		`<circle r="2.6"/>`
)

// eventIcons fit an event of the usual size.
var eventIcons = map[string]string{
	"message": envelope,
	"timer": `<circle r="11" stroke-width="2"/><path d="M2.5 -7L0 0h5.5" fill="none" stroke-width="1.8"/>` +
		`<circle r="9" fill="none" stroke-width="3" stroke-linecap="butt" stroke-dasharray="1 3.712" stroke-dashoffset=".5"/>`,
	"error":            `<path d="M-9 9L-3.5 -8.5L3 1L9 -9L3.5 8.5L-3 -1z"/>`,
	"escalation":       `<path d="M0 -10.5L7.5 9L0 2L-7.5 9z"/>`,
	"signal":           `<path d="M0 -10.5L9.5 6.5h-19z"/>`,
	"compensate":       rewind,
	"conditional":      `<path d="M-7.5 -9h15v18h-15z"/><path d="M-5 -6h10M-5 -2h10M-5 2h10M-5 6h10"/>`,
	"link":             `<path d="M-8 -3.5h9.5v-4.5l8.5 8l-8.5 8v-4.5h-9.5z"/>`,
	"cancel":           `<g transform="rotate(45)">` + openCross + `</g>`,
	"terminate":        `<circle r="11.5" fill="currentColor"/>`,
	"multiple":         pentagon,
	"parallelMultiple": openCross,
}

// gatewayIcons fit a gateway of the usual size.
var gatewayIcons = map[string]string{
	"exclusiveGateway": `<path d="M-7 -9L7 9M7 -9L-7 9" stroke-width="4.2" stroke-linecap="butt"/>`,
	"parallelGateway":  `<path d="M0 -15v30M-15 0h30" stroke-width="5" stroke-linecap="butt"/>`,
	"inclusiveGateway": `<circle r="12.5" stroke-width="2.5"/>`,
	"complexGateway":   `<path d="M0 -13v26M-13 0h26M-9.2 -9.2L9.2 9.2M9.2 -9.2L-9.2 9.2" stroke-width="4.5" stroke-linecap="butt"/>`,
	"eventBasedGateway": `<circle r="15"/><circle r="12"/>` +
		`<g transform="scale(.75)" stroke-width="2.6">` + pentagon + `</g>`,
	"exclusiveStartGateway": `<circle r="15"/><g transform="scale(.75)" stroke-width="2.6">` + pentagon + `</g>`,
	"parallelStartGateway":  `<circle r="15"/>` + openCross,
}

// taskIcons go in the top left corner.
var taskIcons = map[string]string{
	"serviceTask": `<g transform="translate(-1 -1) scale(.85)">` + cog + `</g><g transform="translate(4 3.5) scale(.85)">` + cog + `</g>`,
	"userTask": `<path d="M-9 11v-5.5q2 -3.5 6 -4.5h6q4 1 6 4.5v5.5z"/><path d="M-5.5 7v4M5.5 7v4"/><circle cy="-3.5" r="5"/>` +
		`<path d="M-5 -3.5a5 5 0 0 1 10 0q-3 0 -5 -2q-2 2 -5 2z" fill="currentColor"/>`,
	"manualTask": `<path d="M-9 -2.5l5 -5h6a1.3 1.3 0 0 1 0 2.8h9a1.4 1.4 0 0 1 0 2.8h1a1.4 1.4 0 0 1 0 2.8h-1.5` +
		`a1.4 1.4 0 0 1 0 2.8h-2a1.4 1.4 0 0 1 0 2.8h-14.5q-3 0 -3 -3z"/><path d="M-2.5 -4.7h5M3 -1.9h8M3 .9h8M3 3.7h6"/>`,
	"scriptTask": `<path d="M-3.5 -8h12c-9 5 4 11 -5 16h-12c9 -5 -4 -11 5 -16z"/><path d="M-4 -4.5h6M-4 -1.5h6M-2.5 1.5h6M-2.5 4.5h6"/>`,
	"businessRuleTask": `<path d="M-9 -8h20v15h-20z"/><path d="M-9 -8h20v4.5h-20z" fill="currentColor" fill-opacity=".35"/>` +
		`<path d="M-9 1.8h20M-3.5 -3.5v10.5"/>`,
	"receiveTask": envelope,
	"sendTask":    `<g fill="currentColor">` + solidEnvelope + `</g>`,
}

// markerIcons go along the bottom edge.
var markerIcons = map[string]string{
	"collapsed":    `<path d="M-7 -7h14v14h-14z"/><path d="M0 -4.5v9M-4.5 0h9" stroke-width="1.6"/>`,
	"parallel":     `<path d="M-4.5 -5.5v11M0 -5.5v11M4.5 -5.5v11" stroke-width="2" stroke-linecap="butt"/>`,
	"sequential":   `<path d="M-5.5 -4h11M-5.5 0h11M-5.5 4h11" stroke-width="2" stroke-linecap="butt"/>`,
	"loop":         `<path d="M1.5 5.3A5.5 5.5 0 1 0 -3.4 4.4M-2.6 .6v4.4h-4.4" stroke-width="1.5"/>`,
	"compensation": `<g transform="scale(.75)" stroke-width="1.4">` + rewind + `</g>`,
	"adHoc":        `<path d="M-6.5 1.5q3 -5 6.5 -1.5t6.5 -1.5" stroke-width="2.2"/>`,
}

const dataArrow = `<path d="M-6 -2h6v-3l6 5l-6 5v-3h-6z"/>`

// The ends of connections. Each points along the x axis, away from the line.
const (
	solidArrowhead = `<path d="M-1 0l-9.5 -4.7v9.4z" fill="currentColor" stroke-width="1"/>`
	blankArrowhead = `<path d="M0 0l-10 -5v10z" stroke-width="1.2"/>`
	openArrowhead  = `<path d="M-10 -5L-1 0L-10 5" fill="none" stroke-width="1.5"/>`
	messageOrigin  = `<circle r="3.5" stroke-width="1.2"/>`
	conditionSign  = `<path d="M0 0l-8 -4.5l-8 4.5l8 4.5z" stroke-width="1.2"/>`
	defaultSign    = `<path d="M-13 -5l5 10" stroke-width="1.5"/>`
)

// The icons on badges.
const (
	tickIcon     = `<path d="M-4 .3l2.7 2.9l5.3 -6"/>`
	tokenIcon    = `<path d="M-2.5 -4l6.5 4l-6.5 4z" fill="currentColor" stroke-width="1"/>`
	alertIcon    = `<path d="M0 -4.8v5.3M0 4.4v.1" stroke-width="2.4"/>`
	undoIcon     = `<g transform="scale(.58)" fill="currentColor" stroke="none">` + rewind + `</g>`
	stopIcon     = `<path d="M-3 -3h6v6h-6z" fill="currentColor"/>`
	crossIcon    = `<path d="M-3.3 -3.3l6.6 6.6M3.3 -3.3l-6.6 6.6"/>`
	questionIcon = `<path d="M-2.6 -2.4a2.6 2.6 0 1 1 3.8 2.3q-1.2 .6 -1.2 1.7M0 4.8v.1" stroke-width="1.8"/>`
	openIcon     = `<path d="M-4 -4l8 8M4 -2v6h-6"/>`
)
