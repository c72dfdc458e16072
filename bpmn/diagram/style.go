package diagram

// The colours that the SVG itself carries, for a light page.
const (
	inkColour         = "#22242a"
	paperColour       = "#ffffff"
	visitedColour     = "#1558c9"
	activeColour      = "#12753a"
	faultColour       = "#c4211c"
	compensatedColour = "#7d3ac1"
	terminatedColour  = "#5d6470"
	notCoveredColour  = "#a15c00"
	heatColour        = "#e8590c"
)

// Stylesheet is CSS for a page that holds inline diagrams. They are readable
// without it; it adds dark colours, and signs of hover and focus on links.
//
// The colours follow the page's color-scheme, so a page that declares
// "color-scheme: light dark" gets both. They are the --bpmn-* variables of :root,
// which the page may set again or use for a legend.
const Stylesheet = `:root {
  --bpmn-ink: light-dark(` + inkColour + `, #dfe2e8);
  --bpmn-paper: light-dark(` + paperColour + `, #1b1e24);
  --bpmn-visited: light-dark(` + visitedColour + `, #78aeff);
  --bpmn-active: light-dark(` + activeColour + `, #56d187);
  --bpmn-fault: light-dark(` + faultColour + `, #ff8078);
  --bpmn-compensated: light-dark(` + compensatedColour + `, #c9a0ff);
  --bpmn-terminated: light-dark(` + terminatedColour + `, #a6adba);
  --bpmn-not-covered: light-dark(` + notCoveredColour + `, #f0b44c);
  --bpmn-heat: light-dark(` + heatColour + `, #f76707);
}
.bpmn-diagram { color: var(--bpmn-ink); fill: var(--bpmn-paper); background: var(--bpmn-paper); }
.bpmn-diagram a { color: inherit; text-decoration: none; }
.bpmn-diagram a:hover > .bpmn-element { opacity: .75; }
.bpmn-diagram a:focus-visible { outline: 3px solid var(--bpmn-visited); outline-offset: 4px; }
.bpmn-cut { stroke: var(--bpmn-paper); }
.bpmn-on-badge { color: var(--bpmn-paper); }
.bpmn-visited, .bpmn-selected, .bpmn-open { color: var(--bpmn-visited); }
.bpmn-active { color: var(--bpmn-active); }
.bpmn-incident, .bpmn-error { color: var(--bpmn-fault); }
.bpmn-compensated { color: var(--bpmn-compensated); }
.bpmn-terminated { color: var(--bpmn-terminated); }
.bpmn-not-covered { color: var(--bpmn-not-covered); }
.bpmn-heat { color: var(--bpmn-heat); }
/* Authors choose colours for white paper: on dark, lines are lightened and fills dimmed. */
.bpmn-coloured { color: light-dark(currentColor, color-mix(in srgb, currentColor 35%, white)); }
.bpmn-tint { fill: light-dark(currentColor, color-mix(in srgb, currentColor 22%, var(--bpmn-paper))); }
`
