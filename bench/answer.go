package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// agree compares the gateway's text with DuckDB's values, row by row.
func agree(ours, theirs [][]any) error {
	if len(ours) != len(theirs) {
		return fmt.Errorf("the gateway gives %d rows and DuckDB %d", len(ours), len(theirs))
	}
	for i := range ours {
		for j := range max(len(ours[i]), len(theirs[i])) {
			if len(ours[i]) != len(theirs[i]) || !sameValue(ours[i][j], theirs[i][j]) {
				return fmt.Errorf("row %d is %v from the gateway and %v from DuckDB", i+1, ours[i], theirs[i])
			}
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
		spelled := value.Format("2006-01-02 15:04:05.999999")
		return text == spelled || text+" 00:00:00" == spelled
	}
	return withoutZeros(text) == withoutZeros(fmt.Sprint(theirs))
}

func withoutZeros(number string) string {
	if strings.Contains(number, ".") {
		return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number
}
