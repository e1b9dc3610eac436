package function

import "regexp"

// absent matches the functions that PostgreSQL has and the gateway does not, so that a call of one
// is refused as unsupported and not taken for a misspelling.
var absent = regexp.MustCompile(`^(?:` +
	`ts_.*|.*ts(?:vector|query)|tsvector_.*|setweight|strip|numnode|querytree|` + // Text search.
	`xml.*|xpath.*|.*_to_xml.*|` +
	`(?:int[48]|num|ts|tstz|date)(?:multi)?range|range_.*|isempty|(?:lower|upper)_in[cf]|` +
	`point|line|lseg|box|path|polygon|circle|area|center|diameter|radius|npoints|` +
	`host|hostmask|masklen|netmask|network|broadcast|family|abbrev|set_masklen|inet_.*|` +
	`enum_.*|lo_.*|txid_.*|` +
	`setseed|to_ascii|convert|cash_words|` +
	// The functions behind operators, and those of input and output.
	`(?:bool|int[248]{1,2}|float[48]{1,2}|text|name|bpchar|bytea|oid|(?:var)?bit|` +
	`(?:numeric|date|time|timestamp(?:tz)?|interval|uuid|jsonb|array|record)_)` +
	`(?:eq|ne|lt|le|gt|ge|cmp|pl|mi|mul|div|mod|add|sub|um|abs|cat|larger|smaller|like|nlike|in|out|send|recv)|` +
	`float8_(?:regr_)?(?:accum|combine)|bool(?:and|or)_statefunc|numeric_inc|.*_hash|hash.*|` +
	`jsonb?_(?:object_field|array_element)(?:_text)?|` +
	`.*unicode_(?:version|assigned)|to_reg.*|current_query|has_parameter_privilege|pg_.*` +
	`)$`)
