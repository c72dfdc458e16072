package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// The int64 form must give what the decimal library gives, above all near overflow.
func TestSmallFormAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() Number {
		return Scaled((random.Int64()>>random.IntN(63))*int64(1-2*random.IntN(2)), int32(random.IntN(maxScale+1)*random.IntN(2)))
	}
	exact := func(n Number) *big.Rat {
		r, _ := new(big.Rat).SetString(n.String())
		return r
	}
	for range 20_000 {
		n, m := pick(), pick()
		check := func(name string, got Number, gotOK bool) func(Number, bool) {
			return func(want Number, wantOK bool) {
				if gotOK != wantOK || got.String() != want.String() || got.Width() == 0 && got.Bare() != want.Bare() {
					t.Fatalf("%s %s %s: got %s, want %s", n, name, m, got, want)
				}
			}
		}
		sum, ok := n.Add(m)
		check("+", sum, ok)(calculate(arithmetic.Add, n, m))
		product, ok := n.Mul(m)
		check("*", product, ok)(calculate(arithmetic.Mul, n, m))
		quotient, ok := n.Div(m)
		check("/", quotient, ok)(calculate(arithmetic.Quo, n, m))
		check("read back, beside", n, true)(Parse(n.String()))
		check("truncated, beside", n.Truncate(), true)(n.Round(0, Down))
		if n.Cmp(m) != exact(n).Cmp(exact(m)) {
			t.Fatalf("%s and %s compare as %d", n, m, n.Cmp(m))
		}
	}
}
