package message

import "time"

// RangeListOrigin says where a copy of a range list came from. It takes the origin as JSON gives it.
func RangeListOrigin(origin string) string {
	switch origin {
	case "given":
		return Sprintf("given")
	case "fetched":
		return Sprintf("fetched")
	}
	return Sprintf("built in")
}

// RangeListAge gives the origin and the age of a copy of a range list, for a cell of a table.
func RangeListAge(origin string, networks int, age time.Duration) string {
	wholeHours := int(age.Hours())
	switch {
	case networks == 0:
		return Sprintf("never fetched")
	case origin == "given": // the user vouches for it, whatever its age
		return RangeListOrigin(origin)
	case wholeHours < 48:
		return Plural("%s, %d hour old", "%s, %d hours old", RangeListOrigin(origin), wholeHours)
	}
	return Plural("%s, %d day old", "%s, %d days old", RangeListOrigin(origin), wholeHours/24)
}
