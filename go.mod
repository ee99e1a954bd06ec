module github.com/crawlbrake/crawlbrake

go 1.26

require github.com/dlclark/regexp2/v2 v2.13.3
