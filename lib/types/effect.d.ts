// For entry points that are loaded for their effect.
export {};
