// Package secrets fills secrets into a diagram's own text, and masks them in all that comes back.
package secrets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
)

// Source is where the secrets are. They are read at each use, so a changed file needs no restart.
type Source struct {
	// Folder has a file for each secret, unless it is empty.
	Folder string
}

// Error says that a secret cannot be had. It never holds a value.
type Error struct{ message string }

func (e *Error) Error() string { return e.message }

const maxSecretBytes = 1 << 20

var forEnvironment = strings.NewReplacer("-", "_", ".", "_", "/", "_")

func (s Source) read(name string) (string, error) {
	variable := "BELAY_SECRET_" + forEnvironment.Replace(name)
	value := os.Getenv(variable)
	if value == "" && s.Folder != "" {
		var err error
		if value, err = s.readFile(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", &Error{fmt.Sprintf("the secret %s cannot be read: %v", name, err)}
		}
	}
	if value == "" {
		return "", &Error{fmt.Sprintf("the secret %s is missing; set %s, or put a file named %s in --secrets-dir", name, variable, name)}
	}
	return value, nil
}

func (s Source) readFile(name string) (string, error) {
	file, err := os.OpenInRoot(s.Folder, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSecretBytes+1))
	if len(content) > maxSecretBytes {
		return "", fmt.Errorf("it has more than %d bytes", maxSecretBytes)
	}
	if err == nil {
		content, err = engine.ReadText(content)
	}
	return strings.TrimRight(string(content), "\r\n"), err
}

const namePattern = `(\w+(?:[/.-]\w+)*)`

// mention matches {{secrets.NAME}} and the older secrets.NAME, but not a host such as //secrets.example.com.
var mention = regexp.MustCompile(`\{\{\s*secrets\.` + namePattern + `\s*\}\}|(//)?\bsecrets\.` + namePattern)

// replaceMentions replaces each mention of a secret by what with gives for it and the secret's name.
func replaceMentions(text string, with func(mention, name string) string) string {
	if !strings.Contains(text, "secrets.") {
		return text
	}
	return mention.ReplaceAllStringFunc(text, func(found string) string {
		parts := mention.FindStringSubmatch(found)
		if parts[2] != "" {
			return found
		}
		return with(found, parts[1]+parts[3])
	})
}

// Use is the secrets of one job or one request. It is for one goroutine.
type Use struct {
	Source Source
	// masks has the longest first.
	masks            []mask
	masksInsideWords bool
}

func (u *Use) get(name string) (string, error) {
	value, err := u.Source.read(name)
	if err == nil {
		u.Hide(value, "{{secrets."+name+"}}")
	}
	return value, err
}

var inFEELString = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// Evaluate evaluates an expression of the diagram, with the secrets that its source names. Nil is null.
func (u *Use) Evaluate(e *expressions.Expression, env expressions.Env) (_ expressions.Value, failure error) {
	if e == nil {
		return nil, nil
	}
	_, isLiteral := e.Literal()
	source := replaceMentions(e.Source(), func(_, name string) string {
		value, err := u.get(name)
		if err != nil {
			failure = err
		}
		if isLiteral {
			return value
		}
		return inFEELString.Replace(value)
	})
	if failure != nil || isLiteral {
		return source, failure
	}
	if source != e.Source() {
		if e, failure = expressions.Compile(source); failure != nil {
			// The parser's own message would show a piece of the value.
			return nil, &Error{`an expression names a secret outside a string; write "{{secrets.NAME}}", with the quotes`}
		}
	}
	return e.Evaluate(env)
}
