/** What src/render/html/site/pages/picker.rs writes into assets/names.js. */
declare var resultNames: Record<string, string>;
