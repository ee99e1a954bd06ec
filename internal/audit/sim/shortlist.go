package sim

// A block list has thousands of tests of the user agent, and a crawl has thousands of requests, from a few dozen user agents.
// So each list is cut down once for each user agent, to the items that are not false on that ground alone.

// A Shortlist remembers which items of one list can apply to each user agent.
type Shortlist[T any] struct{ byAgent map[[2]string][]T }

// For returns the items in their order. weigh is called while the Run knows nothing but the user agent and the Referer.
// One of those that are ruled out stays, so that the result still shows what was tested.
func (s *Shortlist[T]) For(r *Run, all []T, weigh func(T) Truth) []T {
	const leastItems = 16
	if len(all) < leastItems || r.KnowsOnlyAgent {
		return all
	}
	agent := [2]string{r.Input("User-Agent").Text, r.Input("Referer").Text}
	left, isKnown := s.byAgent[agent]
	if isKnown {
		return left
	}
	r.KnowsOnlyAgent = true
	isOneKept := false
	for _, item := range all {
		isRuledOut := weigh(item).Is(false)
		if !isRuledOut || !isOneKept {
			left = append(left, item)
		}
		isOneKept = isOneKept || isRuledOut
	}
	r.KnowsOnlyAgent = false
	if s.byAgent == nil {
		s.byAgent = map[[2]string][]T{}
	}
	s.byAgent[agent] = left
	return left
}

// Any returns whether any of the items holds.
func (s *Shortlist[T]) Any(r *Run, all []T, weigh func(T) Truth) Truth {
	holds := False
	for _, item := range s.For(r, all, weigh) {
		holds = holds.Or(weigh(item))
	}
	return holds
}
