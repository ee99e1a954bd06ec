package analyse

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// These hashes have no random seed, so that each run draws the same samples.

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	high, low = bits.Mul64(high^low, 0xbf58476d1ce4e5b9)
	return high ^ low
}

func hashText(text string) uint64 { return xxhash.Sum64String(text) }

func hashAddress(address netip.Addr) uint64 {
	raw := address.As16()
	return mix(binary.LittleEndian.Uint64(raw[:]), binary.LittleEndian.Uint64(raw[8:]))
}

// keep copies as much of a record's text as a table may hold.
func keep(text string) string { return keepUpTo(text, 200) }

func keepUpTo(text string, most int) string {
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return strings.Clone(text)
}
