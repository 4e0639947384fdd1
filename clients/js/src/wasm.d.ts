/** The predictor's WebAssembly, in base64. wasm/build.js writes the module. */
declare const code: string;
export default code;
