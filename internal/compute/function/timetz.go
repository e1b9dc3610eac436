package function

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

func init() {
	plus := func(sign int64) Kernel {
		return try2(func(packed int64, d types.Duration) (int64, error) {
			micros, offset := types.UnpackTimeTZ(packed)
			if d.Infinite() == 0 {
				d.Micros = sign * (d.Micros % types.MicrosPerDay)
			}
			micros, err := addToTime(micros, d)
			return types.PackTimeTZ(micros, offset), err
		})
	}
	Declare(dateTimeTopic,
		Def("+(timetz, interval) timetz", plus(1)),
		Def("+(interval, timetz) timetz", swapped(plus(1))),
		Def("-(timetz, interval) timetz", plus(-1)),
		Def("timezone(text, timetz) timetz", call2(func(call *Call, name string, packed int64) (int64, error) {
			zone, err := remember(call, name, types.LookupZone)
			if err != nil {
				return 0, err
			}
			return atTimeOffset(packed, types.Offset(zone, call.now())), nil
		}), Stable),
		Def("timezone(timetz) timetz", call1(func(call *Call, packed int64) (int64, error) {
			return atTimeOffset(packed, types.Offset(call.zone(), call.now())), nil
		}), Stable),
		Def("timezone(interval, timetz) timetz", try2(func(d types.Duration, packed int64) (int64, error) {
			if d.Months != 0 || d.Days != 0 {
				return 0, errZoneInterval(d)
			}
			const mostHours = 24
			seconds := d.Micros / types.MicrosPerSecond
			return checked(atTimeOffset(packed, int(seconds)), max(seconds, -seconds) <= mostHours*3600,
				pgerr.Unsupported("a time zone that is more than %d hours from UTC", mostHours))
		})),
		Def("+ timestamptz(date, timetz) timestamptz", try2(joinDateTimeTZ)),
		Def("+(timetz, date) timestamptz", swapped(try2(joinDateTimeTZ))),
		Def("timestamp(date, time) timestamp", try2(joinDateTime)),
		Def("timestamptz(date, time) timestamptz", call2(func(call *Call, days, micros int64) (int64, error) {
			local, err := joinDateTime(days, micros)
			return types.FromLocal(call.zone(), local), err
		}), Styled),
	)
}

// atTimeOffset returns the same time as it is at an offset, in seconds east of UTC.
func atTimeOffset(packed int64, target int) int64 {
	micros, offset := types.UnpackTimeTZ(packed)
	return types.PackTimeTZ(types.TimeOfDay(micros+int64(target-offset)*types.MicrosPerSecond), target)
}

func joinDateTimeTZ(days, packed int64) (int64, error) {
	micros, offset := types.UnpackTimeTZ(packed)
	return joinDateTime(days, micros-int64(offset)*types.MicrosPerSecond)
}
