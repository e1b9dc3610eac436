package function

import "regexp"

// absent matches the functions that PostgreSQL has and the gateway does not, so that a call of one
// is refused as unsupported and not taken for a misspelling.
var absent = regexp.MustCompile(`^(?:` +
	`ts_.*|.*to_ts(?:vector|query)|tsvector_.*|setweight|strip|numnode|querytree|` + // Text search.
	`xml.*|xpath.*|.*_to_xml.*|` +
	`(?:int[48]|num|ts|tstz|date)(?:multi)?range|range_.*|isempty|(?:lower|upper)_in[cf]|` +
	`point|line|lseg|box|path|polygon|circle|area|center|diameter|radius|npoints|` +
	`host|hostmask|masklen|netmask|network|broadcast|family|abbrev|set_masklen|inet_.*|` +
	`nextval|currval|setval|lastval|enum_.*|lo_.*|txid_.*|` +
	`jsonb?_populate_.*|jsonb_path_.*_tz|jsonb?_object_agg_.*|setseed|to_ascii|convert|set_bit|cash_words|` +
	`uuid_extract_.*|.*unicode_(?:version|assigned)|to_reg.*|current_query|has_parameter_privilege|pg_.*` +
	`)$`)
