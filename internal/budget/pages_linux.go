package budget

import (
	"syscall"
	"unsafe"
)

// useHugePages spares each look-up in a large table a miss in the TLB.
func useHugePages(sets [][ways]slot) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&sets[0])), uintptr(len(sets))*unsafe.Sizeof(sets[0]))
	if len(bytes) >= 4<<20 {
		_ = syscall.Madvise(bytes, syscall.MADV_HUGEPAGE) // it is only a hint
	}
}
