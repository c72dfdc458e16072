package access

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// TokenLife is how long a token holds.
const TokenLife = time.Hour

// signer signs a caller's tokens with the caller's own secret. So nodes need
// share nothing else, and withdrawing a secret withdraws its tokens.
type signer struct {
	caller *Caller
	secret []byte
}

func (c *Credentials) addSigner(caller *Caller, secret string) {
	c.signers[signerID(secret)] = signer{caller, []byte(secret)}
}

// signerID tells apart the entries of one name.
func signerID(secret string) string {
	sum := sha256.Sum256([]byte("belay signer " + secret))
	return hex.EncodeToString(sum[:16])
}

// Exchange gives a bearer token for a name and its secret, as OAuth clients ask
// for one. It is a JWT, because Camunda's SDK reads the expiry from it.
func (c *Credentials) Exchange(name, secret string) (bearer string, ok bool) {
	id := signerID(secret)
	if s, known := c.signers[id]; !known || s.caller.Name != name {
		return "", false
	}
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{Subject: name, ExpiresAt: jwt.NewNumericDate(time.Now().Add(TokenLife))})
	token.Header["kid"] = id
	bearer, err := token.SignedString([]byte(secret))
	return bearer, err == nil
}

var tokenParser = jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired())

func (c *Credentials) checkToken(bearer string) *Caller {
	var found signer
	_, err := tokenParser.ParseWithClaims(bearer, &jwt.RegisteredClaims{}, func(token *jwt.Token) (any, error) {
		id, _ := token.Header["kid"].(string)
		if found = c.signers[id]; found.caller == nil {
			return nil, jwt.ErrInvalidKey
		}
		return found.secret, nil
	})
	if err != nil {
		return nil
	}
	return found.caller
}
