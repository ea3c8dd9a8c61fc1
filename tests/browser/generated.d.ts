// What src/render/html/site/pages/picker/data.rs writes into assets/names.js.

declare var resultNames: Record<string, string>;
declare var controlSuites: string[];
declare var ratioAxes: RatioAxis[];
