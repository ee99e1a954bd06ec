package budget

import (
	"encoding/binary"
	"hash/maphash"
	"net/netip"
	"time"
)

// MaxBurst is the largest burst that a table can hold.
const MaxBurst = 1_000_000

// A Budget is a rate and a burst under a name. Debts belong to the name, so
// they outlive a change of the rate.
type Budget struct {
	Name  string
	Rate  Rate
	Burst int
	salt  uint64
}

// The seed keeps clients from choosing addresses that collide with another's.
var seed = maphash.MakeSeed()

// New returns a budget.
func New(name string, rate Rate, burst int) *Budget {
	return &Budget{Name: name, Rate: rate, Burst: burst, salt: maphash.String(seed, name)}
}

// A Key is whose debt it is. The zero value is everyone's: such a debt is never forgotten.
type Key struct{ network, family uint64 }

// KeyOf returns the key of an IPv4 address, or of an IPv6 address's /64.
func KeyOf(address netip.Addr) Key {
	if address.Is4() {
		bytes := address.As4()
		return Key{uint64(binary.BigEndian.Uint32(bytes[:])), 4}
	}
	bytes := address.As16()
	return Key{binary.BigEndian.Uint64(bytes[:8]), 6}
}

// A Charge is one request on one key of a budget. The zero value is no charge.
type Charge struct {
	Budget *Budget
	Key    Key
}

// A Bill is all that one request must pay. A refused request pays nothing.
type Bill struct {
	Own      Charge
	Fallback Charge    // pays if Own cannot
	Also     [2]Charge // must pay as well
}

// An Outcome is how a Bill was settled.
type Outcome struct {
	// Budget is the one that paid, or the one that holds a refused request back longest.
	Budget *Budget
	// Wait is zero if the request is admitted. It leaves the Fallback out, since others can spend that.
	Wait time.Duration
}

// Lengthen takes in the wait of one more budget.
func (o *Outcome) Lengthen(b *Budget, wait time.Duration) {
	if wait > o.Wait {
		o.Budget, o.Wait = b, wait
	}
}
