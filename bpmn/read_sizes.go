package bpmn

import (
	"fmt"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// MaxLabelBytes bounds an id, a name, a code or a tag, each of which may be copied for any number of iterations, jobs or events.
const MaxLabelBytes = 4096

// CheckLabel refuses a text of more than MaxLabelBytes.
func CheckLabel(text string) error {
	if len(text) > MaxLabelBytes {
		return fmt.Errorf("it has %d bytes, but the limit is %d", len(text), MaxLabelBytes)
	}
	return nil
}

// labels holds the attributes that are such, unless they are expressions.
var labels = setOf(`id name type errorCode escalationCode target resultVariable inputElement outputCollection`)

func (r *reader) checkLabels(e *etree.Element) {
	for _, a := range e.Attr {
		if len(a.Value) > MaxLabelBytes && labels[a.Key] && (e.Space == xmldoc.BPMN || e.Space == xmldoc.Zeebe) && !strings.HasPrefix(a.Value, "=") {
			r.refuse(e, "has %d bytes in the attribute %s, but the limit is %d; put long texts into the documentation", len(a.Value), a.Key, MaxLabelBytes)
		}
	}
}

const (
	// maxListenerHeaderBytes bounds the copies of their elements' headers that all listeners of a file get.
	maxListenerHeaderBytes = 16 << 20
	bytesPerHeader         = 64
)

// affordHeaders counts a listener's copy of some headers, and refuses the first that is too much. It reports
// whether to make the copy, which it does well past the limit, since a stored file may be older than that.
func (r *reader) affordHeaders(listener *etree.Element, headers map[string]string) bool {
	before := r.listenerHeaderBytes
	if before > 8*maxListenerHeaderBytes {
		return false
	}
	for key, value := range headers {
		r.listenerHeaderBytes += bytesPerHeader + len(key) + len(value)
	}
	if before <= maxListenerHeaderBytes && r.listenerHeaderBytes > maxListenerHeaderBytes {
		r.refuse(listener, "brings the headers that listeners get from their elements to over %d bytes, which is the limit; use fewer listeners or headers", maxListenerHeaderBytes)
	}
	return true
}
