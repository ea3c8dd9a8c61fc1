// What src/render/html/site/pages/picker/data.rs writes into assets/names.js.

declare var resultNames: Record<string, string>;
declare var packedNamesAndAxes: string;
declare var headlineMetrics: string[];
declare var controlSuites: string[];
declare var ratioAxes: RatioAxis[];

// From src/stats/thresholds/two_runs.rs.
declare const HEADLINE_LEAD: number;
declare const MIN_ROUNDS: number;
declare const MIN_SPREAD: number;
declare const ROUNDS_TO_WINSORIZE: number;
declare const OUTLIER_REACH: number;
declare const ROUNDS_TO_TRIM: number;
declare const TRIMMED_TENTHS: number[];
declare const TRIMMING_COST: number;
declare const FAR_APART: number;
declare const ROWS_FOR_DRIFT: number;
declare const MAX_DRIFT: number;
declare const FALSE_DISCOVERIES: number;
declare const EQUIVALENCE_TAIL: number;
declare const ROUND_COUNTS: number[];
declare const LOOKS: [number, number][];
declare const TOTAL_ERROR: number;
declare const TRIMMED: number;
declare const ADDED_ERROR: number;
declare const GAIN_FACTOR: number;
declare const SUSPECT_THRESHOLD: number;
declare const LONE_FACTOR: number;
declare const CONFIRMED_FACTOR: number;
declare const RUN_ERROR: number;
declare const MAX_SLOPE: number;
declare const NOTABLE_DRIFT: number;
declare const USUAL_CLOCK_POWER: number;
declare const USUAL_CLOCK_POWER_ERROR: number;
declare const CLOCK_FIT_ROUNDS: number;
declare const MAX_CLOCK_GAP: number;
declare const SHARED_CORE_FACTOR: number;
declare const NOTABLE_CLOCK_RATIO: number;
declare const UNEQUAL_DISTURBANCE: number;
