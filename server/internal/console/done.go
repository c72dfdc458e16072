package console

import (
	"strconv"
	"strings"
	"time"
)

// notice says what has just been done.
type notice struct {
	Text string
	// IsBad is set if that did not help.
	IsBad bool
}

const failedAgain = "again"

// notices are by the parameter "done". The texts are fixed, so that a link cannot put words in the console's mouth.
var notices = map[string]string{
	"retry": "The step was retried.", "save": "The variables are saved.", "unchanged": "No variable was edited, so none was saved.",
	"apply": "The action has been applied.", "start": "The instance has started.", "deploy": "The files are deployed.",
	"complete": "The task is completed.", "delivered": "The message has reached this instance.",
	"published": "The message is published. This is the first instance that it reached.",
	"move":      "The token has been moved.",
	"settings":  "The settings are saved.",
	"kept":      "Nothing waits for that message now. It is kept for its time to live.",

	failedAgain: "The step was tried again, and has failed again.",
}

// Notice has no text unless an action has led to this page.
func (r *request) Notice() notice {
	n := notice{notices[r.Query("done")], r.Query("done") == failedAgain}
	if n.Text != "" && !n.IsBad && r.hasFailedSince {
		return notice{n.Text + " A step has failed since.", true}
	}
	return n
}

// dated adds the time of an action to an address that has a notice of it.
func (r *request) dated(address string) string {
	if !strings.Contains(address, "?done=") && !strings.Contains(address, "&done=") {
		return address
	}
	return address + "&at=" + strconv.FormatInt(r.Now.UnixMilli(), 10)
}

// doneAt is the time of the action that has led to this page, or zero.
func (r *request) doneAt() time.Time {
	millis, err := strconv.ParseUint(r.Query("at"), 10, 47)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(millis))
}
