package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// Inputs names the variables that a call is made from.
var Inputs = []string{
	"method", "url", "headers", "queryParameters", "body", "authentication", "connectionTimeoutInSeconds", "readTimeoutInSeconds",
	"followRedirects", "ignoreNullValues", "skipEncoding", "clientTls", "documentReturnFormat", "storeResponse",
}

// The errors here show no input, or all of it: a part of a secret could not be masked.

// newRequest makes the request, but for its body and its authentication.
func (c *Call) newRequest() (*http.Request, error) {
	address, err := c.parseURL(c.text("url"), "url", c.flag("skipEncoding"))
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: strings.ToUpper(cmp.Or(c.text("method"), http.MethodGet)), URL: address, Header: http.Header{}}
	if !httpguts.ValidHeaderFieldName(request.Method) || request.Method == http.MethodConnect {
		return nil, fmt.Errorf("the input method is %q; expected GET, POST, PUT, PATCH or DELETE", c.text("method"))
	}
	parameters, err := feel.Members(feel.At(c.Inputs, "queryParameters"), "the input queryParameters")
	if err != nil {
		return nil, err
	}
	addQuery(address, parameters)
	headers, err := feel.Members(feel.At(c.Inputs, "headers"), "the input headers")
	if err != nil {
		return nil, err
	}
	for name, values := range headers.All() {
		for _, value := range feel.Items(values) {
			err = cmp.Or(err, addHeader(request.Header, name, feel.Text(value)))
		}
	}
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", "belay")
	}
	c.passOnTrace(request.Header)
	request.Host = request.Header.Get("Host")
	return request, err
}

// passOnTrace leaves a traceparent alone that the diagram has set.
func (c *Call) passOnTrace(header http.Header) {
	if header.Get(tracecontext.Parent) != "" {
		return
	}
	for _, name := range []string{tracecontext.Parent, tracecontext.State} {
		if value := c.Headers[name]; value != "" {
			header.Set(name, value)
		}
	}
}

func (c *Call) text(path ...string) string { return feel.TextAt(c.Inputs, path...) }

// flag takes text too, as older templates give it.
func (c *Call) flag(name string) bool { return strings.EqualFold(c.text(name), "true") }

const defaultTimeoutSeconds = "20"

// timeout reads a number of seconds, of which 0 leaves only the job's own limit.
func (c *Call) timeout(name string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(c.text(name)), defaultTimeoutSeconds), 64)
	if err != nil || !(seconds >= 0) {
		return 0, fmt.Errorf("the input %s is %q; expected a number of seconds", name, c.text(name))
	}
	if seconds == 0 || seconds > c.Limit.Seconds() {
		return 2 * c.Limit, nil
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// unfitForURL matches an escape, and whatever needs one.
var unfitForURL = regexp.MustCompile(`%[[:xdigit:]]{2}|[^\w.~:/?#\[\]@!$&'()*+,;=-]`)

func fitForURL(text string) string {
	return unfitForURL.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) > 1 && found[0] == '%' {
			return found
		}
		return escape(found)
	})
}

// parseURL also has masked what becomes of the secrets in a URL.
func (c *Call) parseURL(text, input string, asItIs bool) (*url.URL, error) {
	text = strings.TrimSpace(text)
	escaped := fitForURL(text)
	if escaped != text {
		c.Secrets.HideEncoded(fitForURL)
	}
	address, err := url.Parse(escaped)
	switch {
	case text == "":
		return nil, fmt.Errorf("the input %s is missing or null", input)
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, fmt.Errorf("the input %s is %q; expected a URL that begins with https:// or http:// and a host", input, text)
	case asItIs && escaped != text:
		return nil, errors.New("the input url has characters that must be encoded, but skipEncoding is set")
	case address.User != nil: // net/http sends it as basic authentication
		password, _ := address.User.Password()
		c.Secrets.HideBasic(address.User.Username(), password)
	}
	return address, nil
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// encodeFields writes a query or a form, in the order of the context. A list repeats its name, and null is left out.
func encodeFields(fields *feel.Context) string {
	var pairs []string
	for name, values := range fields.All() {
		for _, value := range feel.Items(values) {
			pairs = append(pairs, escape(name)+"="+escape(feel.Text(value)))
		}
	}
	return strings.Join(pairs, "&")
}

func addQuery(address *url.URL, parameters *feel.Context) {
	more := encodeFields(parameters)
	if more != "" && address.RawQuery != "" {
		more = "&" + more
	}
	address.RawQuery += more
}

func addHeader(header http.Header, name, value string) error {
	if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the header %q has a line break, or another character that a header cannot hold", name)
	}
	header.Add(name, value)
	return nil
}
