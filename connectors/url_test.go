package connectors

import (
	"net/http"
	"strings"
	"testing"
)

func TestAVariableThatIsJoinedIntoAURLStaysText(t *testing.T) {
	r, service := newRig(t), newRecorder(t, http.StatusOK)
	r.setSecret("BASE", service.url)
	variables := `{"base": "` + service.url + `", "text": "a&b=c?d#e", "up": "x/%2E./y", "host": "@` + strings.TrimPrefix(service.url, "http://") + `", "path": "/a/b?c=1&d=2", "repo": "a/b", "more": "&n=1", "none": ""}`
	for want, s := range map[string]settings{
		"GET /s?q=a%26b=c?d%23e&n=1\n": {`url =base + "/s?q=" + text + "&n=1"`},
		"GET /t?q=a%26b=c?d%23e\n":     {`url ="{{secrets.BASE}}/t" + string(if text = null then "" else "?q=" + text)`},
		"GET /a&b=c%3Fd%23e/orders\n":  {`operationPath ="/" + text + "/orders"`, "url =base + operationPath"},
		"GET /u?q=a%26b=c?d%23e\n":     {`text =base + "/u?q=" + text`, "url =text"},

		// What diagrams mean to join stays as it is.
		"GET /a/b?c=1&d=2\n":      {"url =base + path"},
		"GET /repos/a/b/issues\n": {`url =base + "/repos/" + repo + "/issues"`},
		"GET /v?m=1&n=1\n":        {`url =base + "/v?m=1" + more`},
		"GET /v?m=&n=1\n":         {`url =base + "/v?m=" + none + more`},
		"GET /w?id=1&id=2&n=3\n":  {`url =base + "/w?id=" + string join(["1", "2"], "&id=") + "&n=" + string(1 + 2)`},
		"GET /x/a/b?at=":          {`url =base + "/x/" + repo + "?at=" + uuid()`},
		"GET /y/a%2Fb\n":          {`url =base + "/y/" + replace(replace(repo, "%", "%25"), "/", "%2F")`},

		"incident: ":                 {`url =base + "/z/" + assert(repo, matches(repo, "^[\w-]+$"))`},
		"would lead to another path": {`url =base + "/files/" + up`},
		"would change the host":      {`url ="{{secrets.BASE}}" + host`},
		"host that the diagram":      {`url =base + path + ".x"`},
		"put it in queryParameters":  {`url =base + "/?q=" + text + "&at=" + uuid()`},
	} {
		contains(t, r.run(restTask(s...), variables)+service.String(), want)
	}
}
