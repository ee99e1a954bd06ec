package bounded

import (
	"cmp"
	"slices"
	"time"
)

// maxShift makes a slot longer than any log.
const maxShift = 34

// A Series counts events by the second, for each stream and kind. Each time
// that it is full, its slots become twice as long.
type Series struct {
	limit int
	shift int
	cells map[place]extent
}

type place struct {
	slot         int64
	stream, kind int32
}

type extent struct {
	first, last int64
	events      int
}

// A Cell is the events of one kind in one slot.
type Cell struct {
	Kind        int
	First, Last int64 // Unix milliseconds
	Events      int
}

// NewSeries returns a Series of at most limit cells, or one for each stream and kind if those are more.
func NewSeries(limit int) *Series { return &Series{limit: limit, cells: map[place]extent{}} }

// Add counts an event.
func (s *Series) Add(stream, kind int, millis int64) {
	s.merge(place{millis / 1000 >> s.shift, int32(stream), int32(kind)}, extent{millis, millis, 1})
	for len(s.cells) > s.limit && s.shift < maxShift {
		fine := s.cells
		s.cells = make(map[place]extent, len(fine))
		s.shift++
		for at, e := range fine {
			at.slot >>= 1
			s.merge(at, e)
		}
	}
}

func (s *Series) merge(at place, e extent) {
	if old, found := s.cells[at]; found {
		e = extent{min(old.first, e.first), max(old.last, e.last), old.events + e.events}
	}
	s.cells[at] = e
}

// Slot is a second while the Series is exact.
func (s *Series) Slot() time.Duration { return time.Second << min(s.shift, 32) }

// Cells returns each stream's cells, by their first event and then by kind.
func (s *Series) Cells() map[int][]Cell {
	streams := map[int][]Cell{}
	for at, e := range s.cells {
		streams[int(at.stream)] = append(streams[int(at.stream)], Cell{int(at.kind), e.first, e.last, e.events})
	}
	for _, cells := range streams {
		sortCells(cells)
	}
	return streams
}

func sortCells(cells []Cell) {
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Or(cmp.Compare(a.First, b.First), a.Kind-b.Kind) })
}

// Instants cuts each cell into its first and its last instant, which keeps the
// order of kinds within a slot as well as it is known. The first has all events but one.
func Instants(cells []Cell) []Cell {
	instants := make([]Cell, 0, len(cells))
	for _, c := range cells {
		if c.Last > c.First {
			instants = append(instants, Cell{c.Kind, c.Last, c.Last, 1})
			c.Last, c.Events = c.First, c.Events-1
		}
		instants = append(instants, c)
	}
	sortCells(instants)
	return instants
}
