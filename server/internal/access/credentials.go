package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// minSecretLength keeps guessing out of reach, since attempts are only slowed down.
const minSecretLength = 12

// Credentials are the callers that a server knows.
type Credentials struct {
	keys []key
	// signers sign and verify tokens, by their ids.
	signers map[string]signer
}

// key is one form of an Authorization header. Digests have one length, so
// comparing them takes the same time whatever was presented.
type key struct {
	digest [sha256.Size]byte
	caller *Caller
}

// Parse reads entries of the form ROLES:NAME:SECRET, with white space between
// them. ROLES lists roles and @groups, with commas between them. A line that
// begins with # is a comment. Errors give an entry's number and never its text.
func Parse(text string) (*Credentials, error) {
	c, number := &Credentials{signers: map[string]signer{}}, 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for entry := range strings.FieldsSeq(line) {
			number++
			if err := c.add(entry); err != nil {
				return nil, fmt.Errorf("entry %d of the credentials %w", number, err)
			}
		}
	}
	if number == 0 {
		return nil, errors.New("the credentials have no entry; write one as write:NAME:SECRET")
	}
	return c, nil
}

func (c *Credentials) add(entry string) error {
	roles, rest, _ := strings.Cut(entry, ":")
	name, secret, _ := strings.Cut(rest, ":")
	caller, isWellFormed := callerWith(name, roles)
	switch {
	case !isWellFormed || name == "" || secret == "":
		return fmt.Errorf("must have the form ROLES:NAME:SECRET, where ROLES has one or more of %s and any @groups, with commas between them", strings.Join(roleNames, ", "))
	case len(secret) < minSecretLength:
		return fmt.Errorf("has a secret of fewer than %d characters", minSecretLength)
	case c.Check("Bearer "+secret) != nil:
		return errors.New("has the same secret as an earlier one")
	}
	c.addSigner(caller, secret)
	for _, header := range []string{basic(name, secret), "Bearer " + secret} {
		c.keys = append(c.keys, key{digest(header), caller})
	}
	return nil
}

func callerWith(name, rolesAndGroups string) (caller *Caller, ok bool) {
	caller = &Caller{Name: name}
	for word := range strings.SplitSeq(rolesAndGroups, ",") {
		if group, isGroup := strings.CutPrefix(word, "@"); isGroup && group != "" {
			caller.Groups = append(caller.Groups, group)
		} else if RoleNamed(word) == 0 {
			return nil, false
		}
		caller.Roles |= RoleNamed(word)
	}
	return caller, caller.Roles != 0
}

// Check returns the caller whose Basic or Bearer credentials an Authorization header carries, or nil.
func (c *Credentials) Check(authorization string) (caller *Caller) {
	presented := digest(authorization)
	for i := range c.keys {
		if subtle.ConstantTimeCompare(presented[:], c.keys[i].digest[:]) == 1 {
			caller = c.keys[i].caller
		}
	}
	if scheme, token, _ := strings.Cut(authorization, " "); caller == nil && strings.EqualFold(scheme, "Bearer") {
		return c.checkToken(token)
	}
	return caller
}

func basic(name, secret string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+secret))
}

func digest(authorization string) [sha256.Size]byte {
	scheme, value, _ := strings.Cut(authorization, " ")
	return sha256.Sum256([]byte(strings.ToLower(scheme) + " " + strings.TrimSpace(value)))
}
