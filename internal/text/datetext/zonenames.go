package datetext

import "sync"

// A zoneName is an abbreviation and its minutes east of UTC. If that offset has changed over the
// years, place is a zone whose history tells it.
type zoneName struct {
	name    string
	minutes int
	place   string
}

// ambiguous is the offset of a name that several widely used zones have.
const ambiguous = 1 << 16

var zoneNames = []zoneName{
	// Those of the time zone database since 1970.
	{"ACDT", 630, ""}, {"ACST", 570, ""}, {"ADDT", -120, ""}, {"ADT", -180, ""}, {"AEDT", 660, ""},
	{"AEST", 600, ""}, {"AHDT", -540, ""}, {"AHST", -600, ""}, {"AKDT", -480, ""}, {"AKST", -540, ""},
	{"AST", ambiguous, ""}, {"AWDT", 540, ""}, {"AWST", 480, ""}, {"BDT", -600, ""}, {"BST", ambiguous, ""},
	{"CAST", 180, ""}, {"CAT", 120, ""}, {"CDT", -300, ""}, {"CEST", 120, ""}, {"CET", 60, ""},
	{"CST", ambiguous, ""}, {"ChST", 600, ""}, {"EAT", 180, ""}, {"EDT", -240, ""}, {"EEST", 180, ""},
	{"EET", 120, ""}, {"EST", -300, ""}, {"GDT", 660, ""}, {"GST", ambiguous, ""}, {"HDT", -540, ""},
	{"HKST", 540, ""}, {"HKT", 480, ""}, {"HST", -600, ""}, {"IDT", 180, ""}, {"IST", ambiguous, ""},
	{"JST", 540, ""}, {"KDT", 600, ""}, {"KST", 540, "Asia/Seoul"}, {"MDT", -360, ""}, {"MMT", -45, ""},
	{"MSD", 240, ""}, {"MSK", 180, "Europe/Moscow"}, {"MST", -420, ""}, {"NDDT", -90, ""}, {"NDT", -150, ""},
	{"NST", -210, ""}, {"NZDT", 780, ""}, {"NZST", 720, ""}, {"PDT", -420, ""}, {"PKST", 360, ""},
	{"PKT", 300, ""}, {"PST", -480, ""}, {"SAST", 120, ""}, {"SST", ambiguous, ""}, {"WAST", 120, ""},
	{"WAT", 60, ""}, {"WEST", 60, ""}, {"WET", 0, ""}, {"WIB", 420, ""}, {"WIT", 540, ""},
	{"WITA", 480, ""}, {"YDT", -480, ""}, {"YST", -540, ""},
	// Those that it has dropped, and German ones.
	{"SGT", 480, ""}, {"BRT", -180, ""}, {"BRST", -120, ""}, {"ART", -180, ""}, {"COT", -300, ""},
	{"PET", -300, ""}, {"TRT", 180, ""}, {"NPT", 345, ""}, {"ICT", 420, ""}, {"MYT", 480, ""},
	{"PHT", 480, ""}, {"MET", 60, ""}, {"MEST", 120, ""}, {"MEZ", 60, ""}, {"MESZ", 120, ""},
	{"OEZ", 120, ""}, {"OESZ", 180, ""}, {"WEZ", 0, ""}, {"WESZ", 60, ""},
}

var zoneByName = sync.OnceValue(func() map[string]int {
	indices := map[string]int{}
	for i, zone := range zoneNames {
		indices[zone.name] = i
	}
	return indices
})
