package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// agree compares the gateway's text with DuckDB's values, row by row.
func agree(ours, theirs [][]any) error { return agreeWith("DuckDB", sameValue, ours, theirs) }

func agreeWith(peer string, same func(ours, theirs any) bool, ours, theirs [][]any) error {
	if len(ours) != len(theirs) {
		return fmt.Errorf("the gateway gives %d rows and %s %d", len(ours), peer, len(theirs))
	}
	for i := range ours {
		if !slices.EqualFunc(ours[i], theirs[i], same) {
			return fmt.Errorf("row %d is %v from the gateway and %v from %s", i+1, ours[i], theirs[i], peer)
		}
	}
	return nil
}

// sameValue lets only floats differ, as they do by the order in which they are summed.
func sameValue(ours, theirs any) bool {
	text, isValue := ours.(string)
	if !isValue || theirs == nil {
		return ours == theirs
	}
	switch value := theirs.(type) {
	case string:
		return text == value
	case float64:
		number, err := strconv.ParseFloat(text, 64)
		return err == nil && math.Abs(number-value) <= 1e-9*math.Abs(value)
	case bool:
		return text == strconv.FormatBool(value)[:1]
	case time.Time:
		spelled := value.UTC().Format("2006-01-02 15:04:05.999999")
		return text == spelled || text+" 00:00:00" == spelled || text == spelled+"+00"
	}
	return withoutZeros(text) == withoutZeros(fmt.Sprint(theirs))
}

// sameAsClickHouse is sameValue for a value from ClickHouse's JSON. ClickHouse cuts a quotient of decimals off at its
// dividend's scale, and its logarithm is approximate, so a number with a fraction may be off in its last or its sixth digit.
func sameAsClickHouse(ours, theirs any) bool {
	text, isValue := ours.(string)
	if !isValue {
		return theirs == nil
	}
	switch value := theirs.(type) {
	case json.Number:
		our, ourErr := strconv.ParseFloat(text, 64)
		their, theirErr := value.Float64()
		tolerance := 0.0
		if _, fraction, found := strings.Cut(value.String(), "."); found {
			tolerance = max(math.Pow10(-len(fraction)), 1e-6*math.Abs(their))
		}
		return ourErr == nil && theirErr == nil && math.Abs(our-their) <= tolerance
	case string:
		for _, layout := range []string{time.DateTime, time.DateOnly} {
			if moment, err := time.Parse(layout, value); err == nil {
				return text == value || sameValue(ours, moment)
			}
		}
	}
	return sameValue(ours, theirs)
}

func withoutZeros(number string) string {
	if strings.Contains(number, ".") {
		return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number
}
