module github.com/crawlbrake/crawlbrake/bench

go 1.26.0

require (
	github.com/crawlbrake/crawlbrake v0.0.0
	github.com/go-chi/httprate v0.16.1
	github.com/sethvargo/go-limiter v1.1.0
)

require (
	github.com/chromedp/cdproto v0.160.1 // indirect
	github.com/chromedp/chromedp v0.24.0 // indirect
	github.com/gaissmai/bart v0.30.0 // indirect
	github.com/go-json-experiment/json v0.0.0-20260213210345-44df1a37e875 // indirect
	github.com/klauspost/cpuid/v2 v2.2.10 // indirect
	github.com/zeebo/xxh3 v1.0.2 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/crawlbrake/crawlbrake => ../
