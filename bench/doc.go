// Package bench measures the limiter beside its peers. It is a module of its own, so
// that they stay out of the main go.mod. docs/performance.md has the commands and the figures.
package bench
