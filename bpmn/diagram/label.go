package diagram

import (
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	innerFontSize     = 12
	outerFontSize     = 11
	lineSpacing       = 1.2
	outerLabelWidth   = 90
	labelPadding      = 5
	annotationPadding = 7
	// headerSize is the width of the strip that holds the name of a pool or lane.
	headerSize = 30
)

// label is text that has been broken into lines.
type label struct {
	lines       []string
	size, width float64
	// at is the middle of the top edge, or its left end if flushLeft is set.
	at        point
	flushLeft bool
	// upright text reads from bottom to top: it is turned about at.
	upright bool
	// splitsWord says that some word was too long for a line.
	splitsWord bool
}

func (l label) height() float64 { return float64(len(l.lines)) * l.size * lineSpacing }

func (l label) extent() box {
	switch {
	case l.upright:
		return box{l.at.x, l.at.y - l.width/2, l.height(), l.width}
	case l.flushLeft:
		return box{l.at.x, l.at.y, l.width, l.height()}
	}
	return box{l.at.x - l.width/2, l.at.y, l.width, l.height()}
}

// labelOf puts a figure's name where Camunda Modeler does.
func labelOf(f *figure) label {
	b := f.bounds
	switch {
	case f.name == "":
		return label{}
	case f.kind == annotation:
		l := wrap(f.name, b.w-2*annotationPadding, innerFontSize)
		l.at, l.flushLeft = point{b.x + annotationPadding, b.y + annotationPadding}, true
		return l
	case f.isContainer():
		l := wrap(f.name, b.w-2*labelPadding, innerFontSize)
		l.at = point{b.centre().x, b.y + labelPadding}
		return l
	case f.kind.isActivity():
		return activityLabel(f)
	case f.blackBox:
		return centred(f.name, b, 0, f.vertical)
	case f.kind == pool || f.kind == lane:
		return centred(f.name, f.header(), 0, !f.vertical)
	}
	return outerLabel(f)
}

// activityLabel is centred, unless that would put it under the icon in the corner or the markers at the bottom.
// It then goes between them, and shrinks to fit.
func activityLabel(f *figure) label {
	const iconRight, iconBottom, markersHeight, smallestFontSize = 26, 24, 20, 8
	b := f.bounds
	l := centred(f.name, b, labelPadding, false)
	isCovered := false
	for i, line := range l.lines {
		// The letters begin a little below the top of their line.
		top := l.at.y + (float64(i)*lineSpacing+0.25)*l.size
		isCovered = isCovered || top < b.y+iconBottom && l.at.x-textWidth(line, l.size)/2 < b.x+iconRight
	}
	top, bottom := b.y+labelPadding, b.bottom()
	hasIcon, hasMarkers := taskIcons[f.tag] != "" || f.image != "", len(f.bottomIcons()) > 0
	if hasIcon {
		top = b.y + iconBottom
	}
	if hasMarkers {
		bottom -= markersHeight
	}
	if isClear := !hasMarkers || l.at.y+l.height() <= bottom; isClear && (!hasIcon || !isCovered) {
		return l
	}
	for l.height() > bottom-top && l.size > smallestFontSize {
		l = wrap(f.name, b.w-2*labelPadding, l.size-1)
	}
	l.at = point{b.centre().x, top - 1}
	return l
}

func (f *figure) header() box {
	if f.vertical {
		return box{f.bounds.x, f.bounds.y, f.bounds.w, headerSize}
	}
	return box{f.bounds.x, f.bounds.y, headerSize, f.bounds.h}
}

func centred(text string, b box, padding float64, upright bool) label {
	centre := b.centre()
	if upright {
		l := wrap(text, b.h-2*padding, innerFontSize)
		l.at, l.upright = point{centre.x - l.height()/2, centre.y}, true
		return l
	}
	l := wrap(text, b.w-2*padding, innerFontSize)
	l.at = point{centre.x, centre.y - l.height()/2}
	return l
}

func outerLabel(f *figure) label {
	if f.labelBounds != nil {
		return labelIn(f.name, *f.labelBounds)
	}
	l := wrap(f.name, outerLabelWidth, outerFontSize)
	switch {
	case f.labelAbove:
		l.at = point{f.bounds.centre().x, f.bounds.y - l.height() - 4}
	case f.kind == group:
		l.at = point{f.bounds.centre().x, f.bounds.y + labelPadding}
	case f.tag == "boundaryEvent":
		// A flow usually leaves straight down.
		l.at = point{f.bounds.centre().x + l.width/2 + 5, f.bounds.bottom() + 2}
	case f.kind.isConnection():
		l.at = midpoint(f.path)
		if from, to := middleSegment(f.path); math.Abs(to.y-from.y) > math.Abs(to.x-from.x) {
			l.at = point{l.at.x + l.width/2 + 5, l.at.y - l.height()/2}
		} else {
			l.at.y -= l.height() + 4
		}
	default:
		l.at = point{f.bounds.centre().x, f.bounds.bottom() + 7}
	}
	return l
}

// labelIn fills the box that the author gave. Some tools save boxes that are too
// narrow for their text, so a narrow one counts only if the text then fits its height.
func labelIn(text string, b box) label {
	const slack = 2
	l := wrap(text, b.w+slack, outerFontSize)
	if b.w < outerLabelWidth && (l.height() > b.h+slack || l.splitsWord) {
		l = wrap(text, outerLabelWidth, outerFontSize)
	}
	l.at = b.north()
	return l
}

// wrap breaks text after spaces and hyphens, and inside a word only if the word
// is too long for a line.
func wrap(text string, limit, size float64) label {
	l := label{size: size}
	for paragraph := range strings.Lines(text) {
		rest := strings.Join(strings.Fields(paragraph), " ")
		for more := true; more; more = rest != "" {
			cut := firstLine(rest, limit/size)
			line := strings.TrimSpace(rest[:cut])
			l.lines, l.width = append(l.lines, line), max(l.width, textWidth(line, size))
			l.splitsWord = l.splitsWord || cut < len(rest) && rest[cut-1] != ' ' && rest[cut-1] != '-'
			rest = strings.TrimSpace(rest[cut:])
		}
	}
	return l
}

// firstLine returns how many bytes of text fit in limit ems; one character always does.
func firstLine(text string, limit float64) int {
	used, lastBreak := 0.0, 0
	for i, r := range text {
		used += advance(r)
		if used > limit && i > 0 && r != ' ' && advance(r) > 0 {
			if lastBreak > 0 {
				return lastBreak
			}
			return i
		}
		if r == ' ' || r == '-' {
			lastBreak = i + 1
		}
	}
	return len(text)
}

func textWidth(text string, size float64) (total float64) {
	for _, r := range text {
		total += advance(r) * size
	}
	return total
}

// asciiAdvances holds the widths of the characters from space to tilde, in
// thousandths of an em. Arial, Helvetica and Liberation Sans share them.
var asciiAdvances = [...]uint16{
	278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278,
	556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556,
	1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
	667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556,
	333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556,
	556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
}

// advance returns the width of r in ems; outside ASCII it is an estimate.
func advance(r rune) float64 {
	if r >= ' ' && r <= '~' {
		return float64(asciiAdvances[r-' ']) / 1000
	}
	switch class := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Cf):
		return 0
	case class == width.EastAsianWide || class == width.EastAsianFullwidth:
		return 1
	case unicode.IsUpper(r):
		return 0.7
	}
	return 0.556
}
