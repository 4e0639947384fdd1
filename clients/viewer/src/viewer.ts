export { Client } from "tumble-client";
