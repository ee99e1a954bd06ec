package sim

import "slices"

// MaxWorlds bounds the combinations of assumptions that Explore tries.
const MaxWorlds = 256

// minIndexed is how many assumptions are too many to search one by one.
const minIndexed = 16

// A World is one consistent set of assumptions. Requests made in it add to it.
type World struct {
	Assumed []Assumption

	leader    *World
	positions map[Claim]int // in Assumed, once that is long
}

// Assuming returns a world in which each further unknown falls the likelier way.
func Assuming(given []Assumption) *World { return &World{Assumed: slices.Clone(given)} }

// Follow makes the world share the assumptions of another, which may be one of a different config.
func (w *World) Follow(leader *World) { w.leader = leader }

// Assume returns whether a claim holds. A new claim takes the value in a.Holds, which should be the likelier one.
func (w *World) Assume(a Assumption) bool {
	if w.leader != nil {
		return w.leader.Assume(a)
	}
	if i := w.position(a.Claim); i >= 0 {
		known := &w.Assumed[i]
		known.Requested = known.Requested && a.Requested
		return known.Holds
	}
	w.Assumed = append(w.Assumed, a)
	return a.Holds
}

// position returns the index of a claim in Assumed, or -1.
func (w *World) position(claim Claim) int {
	if len(w.Assumed) < minIndexed {
		return slices.IndexFunc(w.Assumed, func(a Assumption) bool { return a.Claim == claim })
	}
	if w.positions == nil {
		w.positions = map[Claim]int{}
	}
	for i := len(w.positions); i < len(w.Assumed); i++ {
		w.positions[w.Assumed[i].Claim] = i
	}
	if i, ok := w.positions[claim]; ok {
		return i
	}
	return -1
}

// Explore calls ask once for each way that the unknowns it meets can fall,
// beyond those that are given. It returns false if it stopped at MaxWorlds.
//
// Which unknowns a request meets depends on how the earlier ones fell, so they cannot be listed beforehand.
// Each run takes the likelier side of every new unknown, and queues one more world for each, with that one reversed.
// Unknowns are taken to be independent, so a world may combine two that no real server has together.
func Explore(given []Assumption, ask func(*World)) (complete bool) {
	pending := [][]Assumption{given}
	for tried := 0; len(pending) > 0; tried++ {
		if tried == MaxWorlds {
			return false
		}
		fixed := pending[0]
		w := Assuming(fixed)
		pending = pending[1:]
		ask(w)
		// One world past the bound is enough to show that the search is not complete.
		for i := len(fixed); i < len(w.Assumed) && tried+len(pending) < MaxWorlds; i++ {
			other := slices.Clone(w.Assumed[:i+1])
			other[i].Holds = !other[i].Holds
			pending = append(pending, other)
		}
	}
	return true
}
