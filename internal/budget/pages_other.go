//go:build !linux

package budget

func useHugePages([][ways]slot) {}
