"""Mass properties, integration, joints and sleep."""
